"""Collects the rounds of a fit into a model."""

from collections.abc import Mapping, Sequence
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
    # The held-out scores by metric, which may still grow, and which rows they are of.
    history: Mapping[str, Sequence[float]]
    held_out: str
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
        # Scores go on past an early stop, but not past the end of a run that was cut short.
        rounds = None if self.params.early_stopping_rounds else len(self.rounds)
        spec = replace(
            before,
            schema=schema,
            forest=_core.extend_forest(before.forest, self.rounds),
            params=code_as_names(params),
            given_params=self.given_params,
            history={name: tuple(row[:rounds]) for name, row in self.history.items()},
            held_out=self.held_out,
            inherited_rounds=data.first_round,
            custom_loss_is_off_scale=is_off_scale and not saved_loss(loss_name),
            output_names=data.output_names or before.output_names,
        )
        return Model(spec)
