"""A marketplace's plugin that is hosted elsewhere becomes a source of its own when it is named."""

from collections.abc import Sequence

from aiwg_omp.config.model import SourceChoice
from aiwg_omp.sources.model import Source


def hosted_elsewhere(
    sources: Sequence[Source], words: Sequence[str], whole: Sequence[Source]
) -> tuple[list[SourceChoice], list[str]]:
    """The sources that `words` and their dependencies need, and the words for other bundles.

    All bundles of the sources in `whole` are wanted, so their dependencies are too.
    """
    bundles = {b.name: b for source in sources for b in source.bundles if b.remote}
    # A bundle that is at hand wins, such as the plugin that an earlier command fetched.
    bundles |= {b.name: b for source in sources for b in source.bundles if not b.remote}
    needed = [word.lower() for word in words]
    needed += [bundle.name for source in whole for bundle in source.bundles if not bundle.remote]
    for name in needed:
        if name in bundles:
            needed += [
                word.lower() for word in bundles[name].requires if word.lower() not in needed
            ]
    remotes = {
        name: remote for name in needed if name in bundles and (remote := bundles[name].remote)
    }
    return list(remotes.values()), [word for word in words if word.lower() not in remotes]
