"""Using models: writing reports, evaluating, exporting."""

from fastapi import APIRouter

router = APIRouter(tags=["models"])
