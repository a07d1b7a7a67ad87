"""Download the models that the tests need beyond those of `vfss prepare`."""

from vfss_ros.evaluation.matching import SENTENCE_BERT
from vfss_ros.runtime.models import published_folder
from vfss_ros.settings import Settings

SENTENCE_BERT.folder()
published_folder(Settings().vlm_model)
