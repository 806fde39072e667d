"""A `Predictor` as JSON. It may come from a stranger, so it is tried before it is trusted."""

from zipfile import ZipFile

import numpy as np
from pydantic import TypeAdapter

from ..data.column import Column
from ..data.files.unpack import read_member
from ..data.table import Table
from ..models.families.registry import family_of
from ..results.predict.new_rows import asked_for, completed
from ..results.predict.predictor import Predictor
from ..results.predict.profile import Profile
from ..results.predict.reasons import moves_in_units
from ..settings import settings
from .bounded_json import BoundedReader
from .document import damaged

PREDICTOR, PROFILE = "predictor.json", "profile.json"
_ADAPTER = TypeAdapter(Predictor)
_PROFILE = TypeAdapter(Profile)
_READER = BoundedReader(_ADAPTER)


def write_predictor(predictor: Predictor) -> bytes:
    return _ADAPTER.dump_json(predictor, by_alias=True)


def read_predictor(content: bytes) -> Predictor:
    try:
        predictor = _READER.read(content)
        if not predictor.outputs:
            raise ValueError("it predicts nothing")
        for output in predictor.outputs:  # before any product is multiplied out
            terms = sum(encoder.width for encoder in output.model.encoding.encoders)
            if not terms == len(output.model.fit.coefficients) <= settings().max_terms:
                raise ValueError("the terms and weights do not match")
        predictor.columns(completed(_one_blank_row(predictor), predictor.inputs), np.arange(1))
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise damaged("file") from error
    return predictor


def _one_blank_row(predictor: Predictor) -> Table:
    return Table(
        {
            known.name: Column(
                known.name, known.kind, np.array([np.nan if known.levels is None else -1]), known.levels
            )
            for known in asked_for(predictor.inputs)
        }
    )


def write_profile(profile: Profile) -> bytes:
    return _PROFILE.dump_json(profile)


def profile_in(archive: ZipFile, predictor: Predictor) -> Profile | None:
    if PROFILE not in archive.namelist():
        return None
    try:
        profile = BoundedReader(_PROFILE).read(read_member(archive, PROFILE))
        blank, row = completed(_one_blank_row(predictor), predictor.inputs), np.arange(1)
        moves_in_units(predictor.outputs[0].model, profile.contributions, blank, row)
        family_of(profile.question)
        if any(bins.counted(blank[bins.column], row).shape != bins.sizes.shape for bins in profile.bins):
            raise ValueError("the bins and their sizes do not match")
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise damaged("file") from error
    return profile
