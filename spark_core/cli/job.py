"""The driver of `--deploy-mode cluster`, as Ray starts it in the folder that was uploaded."""

import json
import os
import sys

from spark_core.cli.launch import launch
from spark_core.cluster.ray.safety import restore_home
from spark_core.settings import FILE_LISTS

if __name__ == "__main__":
    restore_home()
    with open("spark-core-job.json") as file:
        program, settings = json.load(file)
    for key in settings.keys() & FILE_LISTS:
        settings[key] = ",".join(map(os.path.abspath, filter(None, settings[key].split(","))))
    sys.exit(launch(program, settings))
