# A local costmap from kiwicampus/semantic_segmentation_layer, for Humble, Jazzy and Rolling.
# Put it in place of `local_costmap` in your Nav2 parameters. See docs/planners.md.
local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      robot_radius: 0.22
      rolling_window: true
      width: 8
      height: 8
      resolution: 0.05
      update_frequency: 5.0
      publish_frequency: 2.0
      plugins: [semantic_layer, inflation_layer]

      semantic_layer:
        plugin: "semantic_segmentation_layer::SemanticSegmentationLayer"
        use_approximate_time_sync: false # The stamps are equal. Humble is always exact.
        observation_sources: vfss
        vfss:
          segmentation_topic: /vfss/planner/mask
          confidence_topic: /vfss/planner/confidence
          labels_topic: /vfss/planner/label_info
          pointcloud_topic: /vfss/planner/cloud
          min_obstacle_distance: 0.2
          max_obstacle_distance: 4.0 # Beyond 5 m, a table top is not told from the floor.
          tile_map_decay_time: 2.0
          use_cost_selection: true # Of the pixels in a cell, the costliest counts.

          # Every group must be here: the layer ignores the pixels of any other.
          class_types: [free, slow, lethal]
          free:
            classes: [traversable, overhead] # Overhead has no points, so it frees no cell.
            base_cost: 0
            max_cost: 0
          slow:
            classes: [rough]
            base_cost: 128
            max_cost: 128
          lethal:
            classes: [obstacle, living, hazard, unknown]
            base_cost: 254
            max_cost: 254
            dominant_priority: true # One sighting overrules all the floor seen there before.

      inflation_layer:
        plugin: "nav2_costmap_2d::InflationLayer"
        inflation_radius: 0.55
        cost_scaling_factor: 3.0
