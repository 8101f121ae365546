//! Accidents that happen to real directories, and what every command must then say.
