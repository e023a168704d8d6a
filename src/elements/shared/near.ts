const MARGIN = '600px';

/** For an observer that tells when an element comes near the viewport, also inside a scroller. */
export const NEAR = { rootMargin: MARGIN, scrollMargin: MARGIN } as IntersectionObserverInit;
