"""The service's settings, each also an environment variable that starts with REWARDTUNE_."""

from pathlib import Path

import platformdirs
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="REWARDTUNE_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("rewardtune"))
    token: str | None = Field(default=None, repr=False, pattern=r"^[!-~]+$")
    cpus: int | None = Field(default=None, ge=1)
    cpus_per_trial: int = Field(default=1, ge=1)
    gpus_per_trial: float = Field(default=1, ge=0, le=1)
    max_running_searches: int = Field(default=4, ge=1)
    max_queued_searches: int = Field(default=1000, ge=1)
    ray_address: str | None = None

    data_folders: list[Path] = Field(default_factory=list)
    allowed_hosts: list[str] = Field(default_factory=list)

    runners: dict[str, str] = Field(default_factory=dict)
