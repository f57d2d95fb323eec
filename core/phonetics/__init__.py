"""Phone inventories, the text front end, rule synthesis and corrections."""
