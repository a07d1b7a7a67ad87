# A name that a tagger found.

string name
string fine_name  # Or "".
float32 score     # From 0 to 1.
