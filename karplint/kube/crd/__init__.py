"""Judges an object by a CustomResourceDefinition that the user supplies. It is loaded only when there is one."""
