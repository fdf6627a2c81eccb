"""Git's index, or a revision, at the paths of the work tree. Nothing is checked out."""

import os
from contextlib import ExitStack, suppress

from karplint.files import git
from karplint.files.listing import has_manifest_name
from karplint.files.snapshot import MAX_BYTES, TOO_LARGE, Kind, Snapshot, blob_id
from karplint.system import ReadError, UnreadableBase, ancestors, is_within

_LINK_MODE, _SUBMODULE_MODE = "120000", "160000"


class GitState(Snapshot):
    obeys_ignore_files = False

    def __init__(self, work_tree: Snapshot, repository: str, tree: str, cleanup: ExitStack) -> None:
        """Without a `tree`, it is the index. Raises UnreadableBase."""
        super().__init__(work_tree.allowed)
        self._work_tree, self._root, self._blobs = work_tree, work_tree.real(repository), git.Blobs(cleanup)
        self.ids: dict[str, str] = {}
        """The blob of each file and link."""
        self._folders: dict[str, dict[str, Kind]] = {self._root: {}}
        self._repositories = {self._root: self._root}
        """By the folder that each fills."""
        self._filtered: dict[str, set[str]] = {}
        self._borrowed: list[str] = []
        self._add_tree(self._root, tree)

    def borrow(self, path: str) -> None:
        real = self._work_tree.real(path)
        kind = self._work_tree.stored_kind(real)
        if kind is not Kind.MISSING and self.stored_kind(real) is Kind.MISSING:
            self._borrowed.append(real)
            self._add(real, kind)
            self._followed.clear()

    def stored_kind(self, path: str) -> Kind:
        if not self._holds(path):
            return self._work_tree.stored_kind(path)
        folder, name = os.path.split(path)
        return Kind.FOLDER if path == self._root else self._folders.get(folder, {}).get(name, Kind.MISSING)

    def stored_target(self, link: str) -> str:
        return os.fsdecode(self._blob(link, MAX_BYTES)) if link in self.ids else self._work_tree.stored_target(link)

    def stored_entries(self, folder: str) -> dict[str, Kind] | None:
        return self._folders.get(folder, {}) if self._holds(folder) else self._work_tree.stored_entries(folder)

    def stored_digest(self, file: str, limit: int) -> str:
        return self.ids.get(file) or self._work_tree.stored_digest(file, limit)

    def stored_content(self, file: str, limit: int) -> bytes:
        """As a checkout would write it. Most files are on disk just so."""
        if file not in self.ids:
            return self._work_tree.stored_content(file, limit)
        top, wanted = self._top_of(file), self.ids[file]
        repository, name = self._repositories[top], file.removeprefix(top + os.sep)
        with suppress(ReadError):
            saved = self._work_tree.read(file, limit)
            if self._work_tree.digest(file) == wanted or blob_id(saved.replace(b"\r\n", b"\n")) == wanted:
                return saved
            if (
                self._is_filtered(file)
                and git.run(repository, "hash-object", "--", name).stdout.decode().strip() == wanted
            ):
                return saved
        content = self._blob(file, limit)
        if self._is_filtered(file):
            return git.run(repository, "cat-file", "--filters", f"--path={name}", wanted).stdout or content
        return content

    def _holds(self, path: str) -> bool:
        return is_within(path, self._root) and not any(is_within(path, other) for other in self._borrowed)

    def _top_of(self, file: str) -> str:
        return next(folder for folder in ancestors(file) if folder in self._repositories)

    def _blob(self, file: str, limit: int) -> bytes:
        content = self._blobs.read(self._repositories[self._top_of(file)], self.ids[file], limit)
        if content is None and has_manifest_name(file):
            raise UnreadableBase(f"git could not read {os.path.relpath(file, self._root)}; is this a partial clone?")
        if content is None or len(content) > limit:
            raise ReadError("git could not read it" if content is None else TOO_LARGE, over_limit=True)
        return content

    def _is_filtered(self, file: str) -> bool:
        """Whether Git stores it in another form, as for git-crypt and Git LFS."""
        if (top := self._top_of(file)) not in self._filtered:
            names = git.listed(self._repositories[top], "ls-files", "-z", "--", ":(exclude,attr:!filter)")
            self._filtered[top] = {os.path.join(top, name) for name in names}
        return file in self._filtered[top]

    def _add_tree(self, top: str, tree: str) -> None:
        command = ("ls-tree", "-r", "-z", "--full-tree", tree) if tree else ("ls-files", "-z", "--stage")
        listed = git.run(self._repositories[top], *command)
        if listed.returncode:
            raise UnreadableBase(f"git could not read it: {listed.stderr.decode(errors='replace').strip()}")
        for line in os.fsdecode(listed.stdout).split("\0")[:-1]:
            about, _, name = line.partition("\t")
            path, (mode, second, third) = f"{top}{os.sep}{name}", about.split()
            if mode == _SUBMODULE_MODE:
                self._add_submodule(top, name, third if tree else second)
            elif not tree and third != "0":
                self.borrow(path)  # It has a conflict, so nothing of it is staged.
            else:
                self.ids[path] = third if tree else second
                self._add(path, Kind.LINK if mode == _LINK_MODE else Kind.FILE)

    def _add(self, path: str, kind: Kind) -> None:
        folder, _, name = path.rpartition(os.sep)
        if folder not in self._folders:
            self._folders[folder] = {}
            self._add(folder, Kind.FOLDER)
        self._folders[folder][name] = kind

    def _add_submodule(self, top: str, name: str, commit: str) -> None:
        parent, folder = self._repositories[top], os.path.join(top, name)
        self._add(folder, Kind.FOLDER)
        if os.path.exists(os.path.join(folder, ".git")):
            self._repositories[folder] = folder
        elif git.listed(parent, "ls-files", "-z", "-s", "--", name) == [f"{_SUBMODULE_MODE} {commit} 0\t{name}"]:
            return  # It is not checked out, and has not changed.
        else:
            kept = git.run(parent, "rev-parse", "--path-format=absolute", "--git-path", f"modules/{name}").stdout
            self._repositories[folder] = os.fsdecode(kept).strip()
        try:
            self._add_tree(folder, commit)
        except UnreadableBase:
            cure = "run `git submodule update --init --recursive`, without --depth"
            raise UnreadableBase(f"its submodule {name} is at {commit[:12]}, which is not here; {cure}") from None
