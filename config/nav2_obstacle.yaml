# A local costmap from Nav2's own obstacle layer, which marks the groups in `obstacle_groups`.
# Put it in place of `local_costmap` in your Nav2 parameters. See docs/planners.md.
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
      plugins: [vfss_layer, inflation_layer]

      # Give a lidar another layer. In this one, it would clear the puddles that it cannot see.
      vfss_layer:
        plugin: "nav2_costmap_2d::ObstacleLayer"
        # Heights are in `global_frame`. The node has already left out what is overhead.
        min_obstacle_height: -100.0
        max_obstacle_height: 100.0
        observation_sources: obstacles ground
        obstacles:
          # A ray to the floor clears all the cells that it passes over. This topic marks again
          # what has since gone out of view, such as a low thing near the robot.
          topic: /vfss/planner/remembered
          data_type: PointCloud2
          marking: true
          clearing: false
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
          obstacle_max_range: 6.0
          expected_update_rate: 1.0 # Seconds of silence, after which the costmap is not current.
        ground:
          topic: /vfss/planner/cloud
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
          raytrace_min_range: 0.0
          raytrace_max_range: 5.5

      inflation_layer:
        plugin: "nav2_costmap_2d::InflationLayer"
        inflation_radius: 0.55
        cost_scaling_factor: 3.0
