"""The whole job without a store."""

from cutline.config import given, resolve
from cutline.data.preparation import prepare
from cutline.fit import fit, pose


def settings_of(**chosen):
    return resolve(given(None, {"target": "label"} | chosen))


def fitted(table, test=None, **chosen):
    settings = settings_of(**chosen)
    return fit(prepare(settings, table, test), settings)


def problem_of(table, **chosen):
    settings = settings_of(**chosen)
    return pose(prepare(settings, table, None), settings)
