"""Collects the rounds of a fit into a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from hornbeam import _core
from hornbeam.losses.names import saved_loss
from hornbeam.model import Model
from hornbeam.params import Params, code_as_names
from hornbeam.spec.model_spec import ModelSpec
from hornbeam.training.booster import Booster, Round
from hornbeam.training.training_set import TrainingSet


@dataclass(frozen=True)
class Ensemble:
    """The trees of a fit so far, with the record that its model will carry."""

    training: TrainingSet
    leader: Booster  # whose initial margins the model takes
    params: Params
    given_params: Params
    # Gives the held-out scores, by metric, for a model of so many rounds.
    history: Callable[[int], Mapping[str, Sequence[float]]]
    rounds: list[Round] = field(default_factory=list)

    def to_model(self) -> Model:
        """Makes a model of the rounds so far, after those of any `init_model`."""
        data, schema = self.training.data, self.training.schema
        width = data.outputs if self.params.vector_leaves else 1
        start = _core.constant_forest(
            schema.feature_count, self.leader.initial_margins.tolist(), width
        )
        before = data.init_model or ModelSpec(schema, start, data.link, data.classes)
        loss_name = data.loss._describe()
        params = replace(self.params, loss=loss_name, n_jobs=None, verbose=None)
        is_off_scale = not data.loss.predicts_on_target_scale
        spec = replace(
            before,
            schema=schema,
            forest=_core.extend_forest(before.forest, self.rounds),
            params=code_as_names(params),
            given_params=self.given_params,
            history={name: tuple(row) for name, row in self.history(len(self.rounds)).items()},
            inherited_rounds=data.first_round,
            custom_loss_is_off_scale=is_off_scale and not saved_loss(loss_name),
            calibration=None,
        )
        return Model(spec)
