"""Trevisiol, Delhumeau, Jégou and Gravier's two tag methods for MediaEval 2012, and their cascade."""
