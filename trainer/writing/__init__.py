"""The loop over words: sampling, greedy decoding, beams and teacher forcing."""
