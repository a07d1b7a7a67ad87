# Every id given out so far. An id never changes its meaning.

std_msgs/Header header     # Of the first frame that was segmented with this revision.
uint64 revision            # Rises with every keyframe.
DiscoveredClass[] classes  # In order: classes[i].id == i + 1.
