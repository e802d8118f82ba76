"""Serving the pages."""

from fastapi import FastAPI


def mount_pages(app: FastAPI) -> None:
    pass
