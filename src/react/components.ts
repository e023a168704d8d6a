import {
  createElement,
  forwardRef,
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  type ForwardRefExoticComponent,
  type PropsWithoutRef,
  type RefAttributes,
} from 'react';
import * as elements from '../entries/elements.js';
import { splitProps, type ElementProps } from './props.js';

export type AcpSessionProps = ElementProps<elements.AcpSession, 'acp' | 'mcp-app'> & {
  /** The same as `connectOn`, under the attribute's name. */
  connect?: elements.AcpSession['connectOn'];
};
export type AcpTranscriptProps = ElementProps<elements.AcpTranscript>;
export type AcpComposerProps = ElementProps<elements.AcpComposer>;
export type AcpRequestsProps = ElementProps<elements.AcpRequests>;
export type AcpHistoryProps = ElementProps<elements.AcpHistory>;
export type AcpPlanProps = ElementProps<elements.AcpPlan>;
export type AcpChangesProps = ElementProps<elements.AcpChanges>;
export type AcpOptionsProps = ElementProps<elements.AcpOptions>;
export type McpAppViewProps = ElementProps<elements.McpAppView, 'mcp-app'>;
export type AcpDevtoolsProps = ElementProps<elements.AcpDevtools>;

type Wrapper<Element, Props> = ForwardRefExoticComponent<
  PropsWithoutRef<Props> & RefAttributes<Element>
>;

interface Components {
  AcpSession: Wrapper<elements.AcpSession, AcpSessionProps>;
  AcpTranscript: Wrapper<elements.AcpTranscript, AcpTranscriptProps>;
  AcpComposer: Wrapper<elements.AcpComposer, AcpComposerProps>;
  AcpRequests: Wrapper<elements.AcpRequests, AcpRequestsProps>;
  AcpHistory: Wrapper<elements.AcpHistory, AcpHistoryProps>;
  AcpPlan: Wrapper<elements.AcpPlan, AcpPlanProps>;
  AcpChanges: Wrapper<elements.AcpChanges, AcpChangesProps>;
  AcpOptions: Wrapper<elements.AcpOptions, AcpOptionsProps>;
  McpAppView: Wrapper<elements.McpAppView, McpAppViewProps>;
  AcpDevtools: Wrapper<elements.AcpDevtools, AcpDevtoolsProps>;
}

interface ElementClass<Element> {
  readonly prototype: Element;
  readonly observedAttributes: string[];
}

function wrap<Element extends HTMLElement, Props extends object>(
  Class: ElementClass<Element>,
  usualTag: keyof elements.TagNames,
  names: elements.TagNames,
): Wrapper<Element, Props> {
  // Lit puts a class's accessors on its prototype when this is first read.
  void Class.observedAttributes;

  const Component = forwardRef<Element, Props>((props, ref) => {
    const element = useRef<Element>(null);
    const applied = useRef<Record<string, unknown>>({});
    const listening = useRef<AbortController>(undefined);
    const { rendered, properties, listeners } = splitProps(props, Class.prototype);
    // React 18 warns about a layout effect on the server, where neither kind runs.
    const useCommit = typeof window === 'undefined' ? useEffect : useLayoutEffect;

    useCommit(() => {
      // Not sooner: a server-rendered tag would start before it has its properties.
      elements.defineElements(names);
      return () => listening.current?.abort();
    }, []);

    useCommit(() => {
      const target = element.current as Element;
      // Swapped in one step, so that no event of this commit falls between two sets of listeners.
      listening.current?.abort();
      const { signal } = (listening.current = new AbortController());
      for (const [type, listener] of Object.entries(listeners)) {
        if (listener) target.addEventListener(type, listener as EventListener, { signal });
      }

      // Only changes are written, so that a render does not undo what the user did in the element.
      for (const name of Object.keys({ ...applied.current, ...properties })) {
        if (properties[name] !== applied.current[name]) Reflect.set(target, name, properties[name]);
      }
      applied.current = properties;
    });

    useImperativeHandle(ref, () => element.current as Element, []);

    // The element reflects its state to attributes, which the server's HTML lacks.
    const own = { ref: element, suppressHydrationWarning: true };
    return createElement(names[usualTag] ?? usualTag, { ...rendered, ...own });
  });
  Component.displayName = usualTag;
  return Component;
}

/**
 * The components for other tags than the usual ones. Call it once, outside any component.
 *
 * @example const { McpAppView } = createComponents({ 'mcp-app-view': 'my-app-view' })
 */
export function createComponents(names: elements.TagNames = {}): Components {
  return {
    AcpSession: wrap(elements.AcpSession, 'acp-session', names),
    AcpTranscript: wrap(elements.AcpTranscript, 'acp-transcript', names),
    AcpComposer: wrap(elements.AcpComposer, 'acp-composer', names),
    AcpRequests: wrap(elements.AcpRequests, 'acp-requests', names),
    AcpHistory: wrap(elements.AcpHistory, 'acp-history', names),
    AcpPlan: wrap(elements.AcpPlan, 'acp-plan', names),
    AcpChanges: wrap(elements.AcpChanges, 'acp-changes', names),
    AcpOptions: wrap(elements.AcpOptions, 'acp-options', names),
    McpAppView: wrap(elements.McpAppView, 'mcp-app-view', names),
    AcpDevtools: wrap(elements.AcpDevtools, 'acp-devtools', names),
  };
}

const usual = createComponents();

/** `<acp-session>`. Its properties are props, and `acp-turn-end` is `onAcpTurnEnd`. */
export const AcpSession: Components['AcpSession'] = usual.AcpSession;
/** `<acp-transcript>`. */
export const AcpTranscript: Components['AcpTranscript'] = usual.AcpTranscript;
/** `<acp-composer>`. */
export const AcpComposer: Components['AcpComposer'] = usual.AcpComposer;
/** `<acp-requests>`. */
export const AcpRequests: Components['AcpRequests'] = usual.AcpRequests;
/** `<acp-history>`. */
export const AcpHistory: Components['AcpHistory'] = usual.AcpHistory;
/** `<acp-plan>`. */
export const AcpPlan: Components['AcpPlan'] = usual.AcpPlan;
/** `<acp-changes>`. */
export const AcpChanges: Components['AcpChanges'] = usual.AcpChanges;
/** `<acp-options>`. */
export const AcpOptions: Components['AcpOptions'] = usual.AcpOptions;
/** `<mcp-app-view>`. Its properties are props, and `mcp-app-message` is `onMcpAppMessage`. */
export const McpAppView: Components['McpAppView'] = usual.McpAppView;
/** `<acp-devtools>`. Its properties are props. */
export const AcpDevtools: Components['AcpDevtools'] = usual.AcpDevtools;
