"""How a step hands its output to one on another machine."""

from typing import Any

import dagster as dg
from pydantic import TypeAdapter, ValidationError

from crawl_pipeline.orchestration.resources import as_step_failure
from crawl_pipeline.warehouse.layout import Warehouse
from crawl_pipeline.warehouse.records import read_record
from crawl_pipeline.warehouse.storage.location import Location


class WarehouseIOManager(dg.IOManager):
    """Keeps a run's outputs in the warehouse as JSON. Pickles would let anyone who can write there run code."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        if obj is not None:
            value = TypeAdapter(context.dagster_type.typing_type).dump_python(obj, mode="json")
            with as_step_failure():
                self._warehouse.write_json(self._file(context), {"value": value})

    def load_input(self, context: dg.InputContext) -> Any:
        output = context.upstream_output
        assert output
        file = self._file(output)
        with as_step_failure():
            record = read_record(file) or {}
        try:
            return TypeAdapter(output.dagster_type.typing_type).validate_python(record["value"])
        except KeyError, ValidationError:
            raise dg.Failure(f"{file} is gone or damaged. Materialize the partition in a new run.") from None

    def discard(self, run_id: str) -> None:
        folder = self._folder(run_id)
        for name in folder.files():
            (folder / name).delete()

    def _folder(self, run_id: str) -> Location:
        return self._warehouse.root / "staging" / f"run-{run_id}"

    def _file(self, output: dg.OutputContext) -> Location:
        run_id, *names = output.get_identifier()
        return self._folder(run_id) / f"{'.'.join(names).replace('[', '.').replace(']', '')}.json"
