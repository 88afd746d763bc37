"""Optional dependencies, and the message that names the extra to install."""

from importlib.util import find_spec

from osascreen.errors import InputError

_MODULES: dict[str, tuple[str, ...]] = {"images": ("torch", "transformers", "pillow_heif")}
_MODULES["evidence"] = (*_MODULES["images"], "llguidance", "pydantic", "httpx2", "tenacity")


def require(extra: str) -> None:
    """Stop with the install command unless the packages of `extra` are present."""
    missing = [module for module in _MODULES[extra] if find_spec(module) is None]
    if missing:
        raise InputError(
            f"This needs the optional {extra} packages ({', '.join(missing)}). "
            f'In the osascreen folder, run: pip install ".[{extra}]"'
        )
