"""A generator of models and questions, with judges that share nothing with the engine. See README.md."""
