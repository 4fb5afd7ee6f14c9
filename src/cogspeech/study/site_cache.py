"""Keep DVC's index of file names inside the study. By default it lies where every user can read it.

.dvc/config names the folder by a relative path, which holds in any clone. But DVC takes that path from the current
folder, which a queued run changes midway. So .dvc/config.local gets the absolute path as well.
"""

from contextlib import suppress
from pathlib import Path

SITE_CACHE = ".site-cache"


def settle(root: Path) -> None:
    local, folder = root / ".dvc" / "config.local", root.resolve() / SITE_CACHE
    is_queued_copy = "/.dvc/tmp/" in folder.as_posix()
    with suppress(OSError):  # a study that one may only read is left as it is
        if is_queued_copy or (folder.is_dir() and local.exists() and str(folder) in local.read_text("utf-8")):
            return
        from configobj import ConfigObj

        config = ConfigObj(str(local), encoding="utf-8")
        if config.setdefault("core", {}).get("site_cache_dir", SITE_CACHE).endswith(SITE_CACHE):
            folder.mkdir(exist_ok=True)
            folder.chmod(0o770)
            config["core"]["site_cache_dir"] = str(folder)
            config.write()
