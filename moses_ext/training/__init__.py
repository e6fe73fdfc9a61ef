"""Whatever writes a model: `train`, `attach`, `add`, `add-neural` and `tune`."""
