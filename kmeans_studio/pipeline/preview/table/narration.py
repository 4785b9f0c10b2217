"""What a lecturer would say at each step."""

from kmeans_studio.clustering.stepping import Step
from kmeans_studio.phrases import count_of
from kmeans_studio.settings.table import Fitting

_STARTS = {
    "positions": "The centres start at random positions.",
    "random": "The centres start on points drawn at random.",
    "split": "The centres start where repeated splitting put them.",
}


def format_inertia(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e9 else f"{value:.4g}"


def narrate(step: Step, settings: Fitting) -> tuple[str, str]:
    """A title, and a sentence or two."""
    if step.kind == "seed":
        return f"Seed {len(step.centers)} of {settings.k}", _after_a_seed(step)
    if step.kind == "start":
        return "Start", _at_the_start(step, settings)
    # As in the textbooks, step 1 only assigns, and each later one updates and then assigns.
    title = f"Step {len(step.trail) + 1}: {step.kind.capitalize()}"
    is_minibatch = settings.method == "minibatch"
    text = _after_an_update(step) if step.kind == "update" else _after_an_assignment(step, is_minibatch)
    return title, text


def _at_the_start(step: Step, settings: Fitting) -> str:
    if step.next_kind == "seed":
        return "k-means++ draws its first seed from the points, each as likely as any other."
    if isinstance(settings.init, str):
        return _STARTS.get(settings.init, "The centres are placed.")
    return "The centres start where they were put."


def _after_a_seed(step: Step) -> str:
    if step.next_kind != "seed":
        return "The seeds are chosen, and they are the first centres."
    return "A ring's area is its point's chance to be the next seed: its squared distance from the nearest seed."


def _after_an_update(step: Step) -> str:
    if step.batch is not None:
        return f"Only the {count_of(len(step.batch), 'lit point')} moved the centres. {_change_of_j(step)}"
    return f"Each centre moved to the mean of its points. {_change_of_j(step)}"


def _after_an_assignment(step: Step, is_minibatch: bool) -> str:
    if step.converged and is_minibatch:
        return f"J has stopped falling, at {format_inertia(step.costs[-1].inertia)}, so no more batches are drawn."
    if len(step.costs) == 1:
        sentences = ["Each point joined its nearest centre.", _change_of_j(step)]
    elif step.changes:
        sentences = [f"{count_of(step.changes, 'point')} changed cluster.", _change_of_j(step)]
    elif step.converged:
        sentences = [f"No point changed cluster: k-means has converged, at J = {format_inertia(step.inertias[-1])}."]
    else:
        sentences = ["No point changed cluster."]
    if step.batch is not None:
        sentences.append(f"The next batch, of {count_of(len(step.batch), 'point')}, is lit.")
    if step.skips is not None:
        skipped = step.skips.skipped
        sentences.append(f"The triangle inequality skipped {int(skipped.sum()):,} of {skipped.size:,} distances.")
    return " ".join(sentences)


def _change_of_j(step: Step) -> str:
    now = step.costs[-1].inertia
    if len(step.costs) == 1:
        return f"J = {format_inertia(now)}."
    before = step.costs[-2].inertia
    if format_inertia(before) == format_inertia(now):
        return f"J is still {format_inertia(now)}."
    return f"J {'fell' if now < before else 'rose'} from {format_inertia(before)} to {format_inertia(now)}."
