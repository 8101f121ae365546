//! Aborted, open and refused records: which readers leave them out, and how the others mark them.
