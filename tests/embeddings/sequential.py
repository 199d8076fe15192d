"""Paper B's Algorithms 1 and 2 in plain NumPy: one word, and one pair of users, at a time."""

import itertools

import numpy as np
from scipy.special import expit


class Sequential:
    def __init__(self, words, outputs, users, r1, r2):
        self.words, self.outputs, self.users = (np.array(x, float) for x in (words, outputs, users))
        self.r1, self.r2 = r1, r2

    def word_update(self, context, target, negatives, author, rate):
        """Returns the loss before the update."""
        h = self.words[context].mean(axis=0) + self.users[author]
        move, loss = np.zeros_like(h), 0.0
        for word, label in [(target, 1), *((word, 0) for word in negatives if word != target)]:
            probability = expit(h @ self.outputs[word])
            loss -= np.log(probability if label else 1 - probability)
            move += rate * (label - probability) * self.outputs[word]
            self.outputs[word] += rate * (label - probability) * h
        for word in context:
            self.words[word] += move
        self.users[author] += move
        self.bound(author)
        return loss

    def pair_update(self, i, j, pull):
        if i != j:
            move = pull * (self.users[i] - self.users[j])
            self.users[i] -= move
            self.users[j] += move
            self.bound(i)
            self.bound(j)

    def bound(self, user):
        if norm := np.sqrt(self.users[user] @ self.users[user]):
            self.users[user] *= min(max(norm, self.r1), self.r2) / norm


def biased_walk(rng, friends, phi, start, config):
    walk, previous = [start], None
    while len(walk) < config.walk_length:
        if rng.random() < config.alpha * phi[start]:
            previous, following = None, start
        else:
            options = friends[walk[-1]]
            weights = phi[options]
            if previous is not None:
                onward = [1 if x in friends[previous] else 1 / config.q for x in options]
                weights = weights * np.where(np.equal(options, previous), 1 / config.p, onward)
            drawn = np.searchsorted(np.cumsum(weights), rng.random() * weights.sum())
            previous, following = walk[-1], options[drawn]
        walk.append(following)
    return walk


def train(documents, authors, friends, method, config, lambda_):
    """Trains swe or brw without subsampling."""
    rng, counts = np.random.default_rng(0), np.bincount(np.concatenate(documents))
    start = (rng.random((len(counts), config.dimensions)) - 0.5) / config.dimensions
    users = np.zeros((len(friends), config.dimensions))
    model = Sequential(start, 0 * start, users, config.lower_bound, config.r2)
    noise = np.cumsum(counts**0.75) / np.sum(counts**0.75)
    degrees = np.array([len(own) for own in friends])
    phi = (2 + config.beta) * degrees.mean() / (degrees + (1 + config.beta) * degrees.mean())
    read = 0
    for _ in range(config.epochs):
        for document in rng.permutation(len(documents)):
            words, author = list(documents[document]), authors[document]
            for t, target in enumerate(words):
                rate = config.cbow_learning_rate * (1 - read / (config.epochs * counts.sum()))
                reach = rng.integers(1, config.window + 1)
                context = words[max(t - reach, 0) : t] + words[t + 1 : t + 1 + reach]
                negatives = np.searchsorted(noise, rng.random(config.negatives))
                model.word_update(context, target, negatives, author, rate)
                read += 1
            if method == "swe":
                pairs = [(author, friend) for friend in friends[author]]
            else:
                count = int(config.walks * phi[author])
                walks = [biased_walk(rng, friends, phi, author, config) for _ in range(count)]
                pairs = [pair for walk in walks for pair in itertools.pairwise(walk) for _ in "ij"]
            for i, j in pairs:
                model.pair_update(i, j, rate * lambda_)
    return model


def final_loss(model, documents, authors):
    """J₁ for each word of equally long `documents`, with a window of two and five negatives."""
    counts = np.bincount(documents.ravel())
    windows = np.lib.stride_tricks.sliding_window_view(documents, 5, axis=1)
    h = model.words[windows[..., [0, 1, 3, 4]]].mean(axis=2) + model.users[authors][:, None]
    scores = h @ model.outputs.T
    fit = np.take_along_axis(scores, windows[..., 2:3], axis=2)[..., 0]
    noise = counts**0.75 / np.sum(counts**0.75)
    return np.mean(np.logaddexp(0, -fit) + 5 * np.logaddexp(0, scores) @ noise)
