"""The 3D view: surfaces on both sides of the side view, which becomes their cut face."""
