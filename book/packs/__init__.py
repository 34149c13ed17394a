"""The packs that `make course` writes: slides, labs, assignments and exam questions."""
