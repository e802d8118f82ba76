"""Upkeep of the home folder."""

from fastapi import APIRouter

router = APIRouter(tags=["upkeep"])
