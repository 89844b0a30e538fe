"""Builds the package in python/ when pip is given the checkout's root."""

import os

from hatchling.build import *  # noqa: F403

os.chdir("python")
