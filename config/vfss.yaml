# Every parameter at its default. Copy this file, edit the copy, and pass it as params_file:=...
# Those marked "live" also change while the node runs. `make docs` writes this file.
/**:
  ros__parameters:
    # `accurate` runs the full model on every frame. `realtime` runs a lighter one on keyframes and
    # tracks between them. `auto` is `realtime` for a stream on a CPU, and `accurate` otherwise.
    profile: "auto"  # auto, realtime, accurate

    # Where the networks run. `auto` takes CUDA if it works.
    device: "auto"  # auto, cpu, cuda

    # Keep the whole process on this many CPU cores. 0 takes all.
    cores: 0  # 0 to 1024

    # What finds the names.
    tagger: "lexicon"  # lexicon

    # What places the names.
    segmenter: "dense"  # dense

    # A fixed list of names, which get the ids 1, 2, ... Empty: discover names.
    classes: [""]  # a list of strings

    # A file of names to discover, in place of the built-in ones.
    lexicon: ""  # a string

    # A file of names to discover as well as the lexicon's.
    extra_names: ""  # a string

    # Keyframes a second while the view moves. A known view is tagged less often.
    tag_rate: 2.0  # 0.01 to 30; live

    # The share of the view that must be new to start a keyframe ahead of time.
    scene_change: 0.25  # 0 to 1; live

    # Seconds for which a name stays active, unseen.
    forget_after: 10.0  # 0 to 86400; live

    # Pixels below this confidence are unlabelled (0).
    min_confidence: 0.1  # 0 to 1; live

    # The most frames to segment a second. 0 takes all.
    max_rate: 0.0  # 0 to 1000; live

    # Quality of `~/overlay/compressed`.
    jpeg_quality: 85  # 1 to 100; live

    # Configure and activate at start. Turn it off under a lifecycle manager.
    autostart: true  # true, false
