"""Points coding agents at Autovane by editing their own settings, and undoes that."""
