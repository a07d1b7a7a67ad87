# A local costmap with a cost for each group, from Nav2's own layers. Set the costs in the node's
# `group_costs`. Put this in place of `local_costmap` in your Nav2 parameters. See docs/planners.md.
local_costmap:
  local_costmap:
    ros__parameters:
      use_sim_time: false # Humble needs it here to follow a simulator's clock.
      global_frame: odom
      robot_base_frame: base_link
      robot_radius: 0.22
      rolling_window: true
      width: 8
      height: 8
      resolution: 0.05
      update_frequency: 5.0
      publish_frequency: 2.0
      trinary_costmap: false # Or rough ground would cost nothing.
      plugins: [vfss_layer, vfss_watchdog, inflation_layer]

      # Keep it first: it overwrites the layers before it.
      vfss_layer:
        plugin: "nav2_costmap_2d::StaticLayer"
        map_topic: /vfss/planner/grid
        footprint_clearing_enabled: true

      # A static layer never goes out of date. This one marks nothing, and does when the grid stops.
      vfss_watchdog:
        plugin: "nav2_costmap_2d::ObstacleLayer"
        observation_sources: remembered
        remembered:
          topic: /vfss/planner/remembered
          data_type: PointCloud2
          marking: true # Or its age would not be checked.
          obstacle_max_range: 0.0
          expected_update_rate: 1.0 # Seconds of silence, after which the costmap is not current.

      inflation_layer:
        plugin: "nav2_costmap_2d::InflationLayer"
        inflation_radius: 0.55
        cost_scaling_factor: 3.0
