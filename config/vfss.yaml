# Every parameter at its default. Copy this file, edit the copy, and pass it as params_file:=...
# Those marked "live" also change while the node runs. `make docs` writes this file.
/**:
  ros__parameters:
    # `accurate` runs the full model on every frame. `realtime` runs a lighter one on keyframes and
    # tracks between them. `paper` is RAM++ and CAT-Seg, for a GPU. `auto` is `realtime` for a
    # stream on a CPU, and `accurate` otherwise.
    profile: "auto"  # auto, realtime, accurate, paper

    # Where the networks run. `auto` takes CUDA if it works.
    device: "auto"  # auto, cpu, cuda

    # How many CPU cores to use. A node or a command stays on them. 0 takes all.
    cores: 0  # 0 to 1024

    # The degrees clockwise that set the camera's image upright. `auto` takes them from TF, or else
    # from the picture. Masks are always as the image came.
    rotation: "auto"  # auto, 0, 90, 180, 270

    # What finds the names: one of these, or a plugin. `auto` is `lexicon`, or `ram` in the profile
    # `paper`.
    tagger: "auto"  # auto, lexicon, ram, cased, vlm

    # What places the names: one of these, or a plugin. `auto` is `dense`, or `catseg` in the
    # profile `paper`.
    segmenter: "auto"  # auto, dense, catseg

    # What `vlm_model` adds to the names for the segmenter.
    text: "plain"  # plain, caption, class_adjectives, instance_adjectives

    # A CAT-Seg checkpoint, by path or hub name. Empty: the official ViT-B/16 in the profile
    # `paper`, and otherwise the shipped one for the default backbone.
    catseg_model: ""  # a string

    # A RAM++ checkpoint, by path or hub name. Empty: the official one.
    ram_model: ""  # a string

    # A file from `vfss database`. Empty: the lexicon's words.
    cased_database: ""  # a string

    # An image-text-to-text model of transformers, by folder or hub name.
    vlm_model: "HuggingFaceTB/SmolVLM-256M-Instruct"  # a string

    # When an answer of it is cut short.
    vlm_seconds: 20.0  # 0.1 to 600

    # A fixed list of names, which get the ids 1, 2, ... Empty: discover names.
    classes: [""]  # a list of strings

    # Run the tagger. Without it, only `pins` are looked for.
    discover: true  # true, false; live

    # Names that are always looked for.
    pins: [""]  # a list of strings; live

    # Names that are never used, even if pinned.
    blocks: [""]  # a list of strings; live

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

    # Seconds by which a moving view's labels may be older than 1 / `tag_rate`. After that, no
    # ground is traversable.
    max_label_delay: 2.5  # 0.1 to 600; live

    # Pixels below this confidence are unlabelled (0).
    min_confidence: 0.1  # 0 to 1; live

    # Names of several cameras, each of which goes before its topics, as in `front/image` and
    # `~/front/mask`. Empty: one camera.
    cameras: [""]  # a list of strings

    # Send keyframes to a `tagger_node` for their names, in place of `tagger`.
    remote_tagger: false  # true, false

    # The file that keeps ids, pins and blocks across restarts. Empty: one in `~/.ros/vfss_ros` that
    # is named after the node.
    vocabulary_file: ""  # a string

    # A YAML file that changes the planner's groups.
    groups_file: ""  # a string

    # The groups in `~/planner/obstacles`.
    obstacle_groups: ["obstacle", "living", "hazard", "unknown"]  # a list of strings; live

    # The cost in `~/planner/grid`, from 0 to 99, of groups that are no obstacle.
    group_costs: ["rough=50"]  # a list of strings; live

    # Metres that the robot can drive up or down.
    max_step: 0.05  # 0.01 to 1; live

    # A frame of the robot that lies on the ground, with z up. Empty: `base_footprint` if TF has it,
    # or else `base_link`.
    base_frame: ""  # a string

    # The fixed frame of `~/planner/grid`.
    odom_frame: "odom"  # a string

    # Whether the image goes with `K` and `D` of its `camera_info`, or with `P`. Where they differ,
    # `auto` tells by the straight edges in view.
    calibration: "auto"  # auto, raw, rectified; live

    # The least confidence at which ground is traversable.
    planner_confidence: 0.3  # 0 to 1; live

    # The most frames of a camera to segment a second. 0 takes all.
    max_rate: 0.0  # 0 to 1000; live

    # Quality of `~/overlay/compressed`.
    jpeg_quality: 85  # 1 to 100; live

    # Configure and activate at start. Turn it off under a lifecycle manager.
    autostart: true  # true, false
