"""How a project comes by its panel, with nobody asking."""
