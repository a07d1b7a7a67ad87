"""Download the models that the tests need beyond those of `vfss prepare`."""

from vfss_ros.evaluation.matching import SENTENCE_BERT
from vfss_ros.model_store.sources import find_model
from vfss_ros.settings import Settings

SENTENCE_BERT.folder()
find_model(Settings().vlm_model)
