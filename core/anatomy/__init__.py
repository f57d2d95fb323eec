"""Geometry of the head in millimetres, and its deformation by the articulatory channels.

A side-view point is (z, y), with z forward and y up from the edge of the upper incisors, and the
occlusal plane horizontal. A front-view point is (x, y), with the same y.

A pose (channel values) gives morph weights. A part's outline in that pose is its rest outline plus
the weighted sum of its morph targets. The tongue is then clipped by collision with other parts.
"""
