"""The parts of scripts/record-provider."""
