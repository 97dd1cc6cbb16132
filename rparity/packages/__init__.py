"""Porting an R package function by function: capturing its calls, and holding a port to them."""
