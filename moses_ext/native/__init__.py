"""The C++ hot loops: index look-up, extraction, language-model queries and search. `_core.pyi` is their interface."""
