# The groups that a planner sees, model-written. A file given as `groups_file` has the same format
# and is laid over this one.

groups: [unknown, traversable, rough, obstacle, living, hazard, overhead]

# The values of the lexicon's column `group`. None is traversable as a whole.
categories:
  rough: [ground]
  obstacle: [appliance, clothing, container, electronics, food, furniture, other, plant, sign,
             structure, terrain, textile, tool, vehicle]
  living: [animal, person]
  hazard: [hazard, water]
  overhead: [overhead, sky]

# A name takes its fine names along, and wins over its category.
names:
  traversable: [deck, driveway, floor, floor drain, manhole cover, parking lot, path, patio, ramp,
                road, rug, running track, sidewalk, sports court]
  rough: [dirt, field, grass, gravel, sand, snow]
  obstacle: [curb, snowbank, stage]
  hazard: [cliff, ditch, dock, escalator, fire escape, ice, loading dock, mud, railroad track,
           runway, ski jump, stair-carpet, stairs, storm drain]
