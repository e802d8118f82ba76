"""The application: routes, guard, pages, and errors as readable replies."""

from functools import partial
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel

from rewardtune.api.dashboard.site import mount_pages
from rewardtune.api.http import (
    asset_routes,
    export_routes,
    external_routes,
    housekeeping_routes,
    label_routes,
    model_routes,
    preview_routes,
    search_routes,
    service_routes,
    sign_in,
    trial_routes,
    upkeep_routes,
)
from rewardtune.api.http.bodies import BoundedBodies, refuse_wide_objects
from rewardtune.api.http.fields import refuse_unknown_fields
from rewardtune.api.http.guard import PREFIX, Guard
from rewardtune.api.http.metrics import CountedRequests, Metrics
from rewardtune.api.http.search_names import KeptQuoted
from rewardtune.search_service.errors import (
    ConflictError,
    NotFoundError,
    WorkFailedError,
    describe_invalid,
)
from rewardtune.search_service.service import Service
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.storage.allowed_paths import AllowedPaths, PathNotAllowedError

_STATUS_OF = {
    PathNotAllowedError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    InputError: 422,
    WorkFailedError: 500,
}


class Refusal(BaseModel):
    detail: str


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="rewardtune",
        summary="Finds the reward weights for self-critical training of report generators.",
        version=version("rewardtune"),
        # FastAPI's own pages load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    app.state.sessions = sessions = sign_in.Sessions(service.token, service.home.sessions)
    app.state.metrics = Metrics(service)
    app.state.data_folders = AllowedPaths.inside(service.settings.data_folders)
    # A request meets the last of these first.
    app.add_middleware(KeptQuoted)
    app.add_middleware(BoundedBodies)
    app.add_middleware(Guard, sessions=sessions, allowed_hosts=service.settings.allowed_hosts)
    app.add_middleware(CountedRequests, metrics=app.state.metrics)
    known_fields = Depends(refuse_unknown_fields)
    for router in (service_routes.open_router, sign_in.router):
        app.include_router(router, prefix=PREFIX, dependencies=[known_fields])
    for module in (
        search_routes,
        trial_routes,
        external_routes,
        export_routes,
        asset_routes,
        preview_routes,
        model_routes,
        housekeeping_routes,
        upkeep_routes,
        service_routes,
        label_routes,
    ):
        app.include_router(
            module.router,
            prefix=PREFIX,
            # HTTPBearer only declares the token in OpenAPI. The guard checks it.
            dependencies=[
                Security(HTTPBearer(auto_error=False)),
                Depends(refuse_wide_objects),
                known_fields,
            ],
            responses={"4XX": {"model": Refusal, "description": "Refused; nothing was changed."}},
        )
    for error_type, status in _STATUS_OF.items():
        app.add_exception_handler(error_type, partial(_refuse, status))
    app.add_exception_handler(RequestValidationError, _refuse_invalid)
    mount_pages(app)
    return app


async def _refuse(status: int, _request: Request, error: Exception) -> JSONResponse:
    # A message may quote a path that is not valid Unicode.
    return JSONResponse({"detail": str(error).encode(errors="backslashreplace").decode()}, status)


async def _refuse_invalid(_request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    detail = describe_invalid(error.errors())
    if isinstance(error.body, bytes):
        detail = "Send JSON, with the header `Content-Type: application/json`."
    elif (first := error.errors()[0])["type"] == "json_invalid":
        detail = f"The body is not JSON: {first['ctx']['error']} at character {first['loc'][1]}."
    return JSONResponse({"detail": detail}, 422)
