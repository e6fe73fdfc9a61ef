"""moses.ini: parsing it, finding its files, and what can be supported of it."""
