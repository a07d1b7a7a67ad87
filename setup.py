"""Install the library with pip. colcon builds from CMakeLists.txt instead."""

import xml.etree.ElementTree as ET

from setuptools import setup

package = ET.parse("package.xml")
setup(version=package.findtext("version"), description=package.findtext("description"))
