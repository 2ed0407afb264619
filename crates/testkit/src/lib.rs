//! For development only: a scripted model, a sealed environment and a terminal driver.
