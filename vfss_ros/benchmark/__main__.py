"""A case's own process: a `Job` as JSON in, and its figures out, on the last line."""

import json
import sys
from pkgutil import resolve_name

from pydantic import TypeAdapter

from vfss_ros.benchmark.cases import Job
from vfss_ros.errors import VfssError

# By name, so that no case pays for another's imports.
MEASURES = {
    "machine": "processor:describe",
    "node": "node:time_node",
    "planner": "node:time_node",
    "planner-depth": "node:time_node",
    "idle": "node:time_idle",
    "cli": "command:time_command",
    "python": "library:time_paced",
    "flat": "library:time_flat_out",
    "still": "library:time_stills",
    "naming": "naming:time_naming",
    "agreement": "agreement:check_agreement",
}

if __name__ == "__main__":
    job = TypeAdapter(Job).validate_json(sys.argv[1])
    try:
        print(json.dumps(resolve_name(f"vfss_ros.benchmark.{MEASURES[job.kind]}")(job)))
    except VfssError as error:
        sys.exit(str(error))
