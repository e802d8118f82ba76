"""The base of all that is stored, or sent, as JSON."""

from pydantic import BaseModel, ConfigDict


class Document(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True)
