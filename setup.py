"""Install the library with pip. colcon builds from CMakeLists.txt instead."""

from xml.etree import ElementTree

from setuptools import setup

package = ElementTree.parse("package.xml")
setup(version=package.findtext("version"), description=package.findtext("description"))
