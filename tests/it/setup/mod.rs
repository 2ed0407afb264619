//! The installer and the doctor.
