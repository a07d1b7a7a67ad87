"""Install the library with pip. colcon builds from CMakeLists.txt instead."""

import sys
import xml.etree.ElementTree as ET

import setuptools

# pip before 22.3 lets the system's setuptools in, which would install an empty package, UNKNOWN.
if int(setuptools.__version__.partition(".")[0]) < 77:
    sys.exit(
        f"vfss_ros cannot be built with setuptools {setuptools.__version__}. It needs pip 22.3 "
        f"or later, which fetches a newer one: run `{sys.executable} -m pip install --upgrade pip`"
    )

package = ET.parse("package.xml")
setuptools.setup(version=package.findtext("version"), description=package.findtext("description"))
